{{- if not .Values.existingSecret }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "stretto.name" .)).data | default dict }}
apiVersion: v1
kind: Secret
{{ include "stretto.metadata" (list . "") }}
data:
  secret: {{ get $kept "secret" | default (randAlphaNum 48 | b64enc) }}
  {{- if get $kept "password.db" }}
  {{- omit $kept "secret" | toYaml | nindent 2 }}
  {{- else if eq .Values.auth "password" }}
  {{- $password := randAlphaNum 24 }}
  {{- $hosts := append (include "stretto.hosts" . | fromJsonArray) "localhost" }}
  {{- $pair := genSelfSignedCert (first $hosts) (list "127.0.0.1") $hosts 3650 }}
  password: {{ $password | b64enc }}
  password.db: {{ htpasswd "admin" $password | b64enc }}
  server.pem: {{ print $pair.Key $pair.Cert | b64enc }}
  certificate.pem: {{ $pair.Cert | b64enc }}
  {{- end }}
{{- end }}

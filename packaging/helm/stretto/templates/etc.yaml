{{- $config := dict }}
{{- $files := dict }}
{{- if eq .Values.auth "password" }}
{{- $config = dict
  "http-server.http.enabled" false
  "http-server.https.enabled" true
  "http-server.https.keystore.path" "/etc/stretto-keys/server.pem"
  "http-server.authentication.type" "PASSWORD"
  "internal-communication.https.required" true }}
{{- $files = dict "password-authenticator.properties"
  "password-authenticator.name=file\nfile.password-file=/etc/stretto-keys/password.db\n" }}
{{- end }}
{{- if hasKey .Values.files "config.properties" }}{{ fail "Give the settings of config.properties in `config`" }}{{ end }}
# A Secret, since catalogs hold passwords.
apiVersion: v1
kind: Secret
{{ include "stretto.metadata" (list . "-etc") }}
stringData:
  config.properties: |
    {{- range $name, $value := mergeOverwrite $config .Values.config }}
    {{- /* Helm reads a number as a float, and would print a million as 1e+06. */}}
    {{ $name }}={{ kindIs "float64" $value | ternary (int64 $value) $value | toString | replace "\\" "\\\\" | replace "\n" "\\n" }}
    {{- end }}
  {{- range $name, $text := mergeOverwrite $files .Values.files }}
  {{ $name | quote }}: {{ quote $text }}
  {{- end }}
  {{- range $name, $text := .Values.catalogs }}
  {{ print "catalog." $name | quote }}: {{ quote $text }}
  {{- end }}

{{- $name := include "stretto.name" . }}
{{- $port := include "stretto.port" . }}
{{- $scheme := include "stretto.scheme" . }}
{{- $hasWorkers := include "stretto.hasWorkers" . }}
{{- $data := .Values.data }}
{{- if and $data.location $data.existingClaim }}{{ fail "Give data.location or data.existingClaim, not both" }}{{ end }}
{{- range $role := empty $hasWorkers | ternary (list "coordinator") (list "coordinator" "worker") }}
{{- $own := get $.Values (print $role "s") }}
{{- $isCoordinator := eq $role "coordinator" }}
{{- $hasKeys := and $isCoordinator (eq $.Values.auth "password") }}
{{- $selector := include "stretto.selector" (list $ $role) }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "stretto.metadata" (list $ (print "-" $role)) }}
spec:
  {{- if or $isCoordinator (not $own.autoscaling.enabled) }}
  replicas: {{ $own.replicas }}
  {{- end }}
  # A new node is there before an old one drains.
  strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}}
  selector:
    matchLabels:
      {{- $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- $selector | nindent 8 }}
      annotations: {{ merge (dict "checksum/etc" (include (print $.Template.BasePath "/etc.yaml") $ | sha256sum)) $own.podAnnotations | toJson }}
    spec:
      terminationGracePeriodSeconds: {{ int64 $.Values.drainSeconds }}
      serviceAccountName: {{ $.Values.serviceAccountName | default "default" | quote }}
      automountServiceAccountToken: false
      enableServiceLinks: false
      imagePullSecrets: {{ toJson $.Values.image.pullSecrets }}
      nodeSelector: {{ toJson $own.nodeSelector }}
      tolerations: {{ toJson $own.tolerations }}
      affinity: {{ toJson $own.affinity }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: stretto
          image: {{ print $.Values.image.repository ":" ($.Values.image.tag | default $.Chart.AppVersion) | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args:
            - {{ $isCoordinator | ternary "server" "worker" }}
            - --etc=/etc/stretto
            - --spill-dir=/var/tmp
            - --bind=0.0.0.0
            - --port={{ $port }}
            - --coordinator={{ $scheme }}://{{ $name }}-coordinators:{{ $port }}
            {{- if $isCoordinator }}
            {{- with $data.location | default (and $data.existingClaim "/var/lib/stretto") }}
            - {{ print "--data=" . | quote }}
            {{- end }}
            {{- if $hasWorkers }}
            - --no-local-worker
            {{- end }}
            {{- if $.Values.queryLog }}
            - --query-log=-
            {{- end }}
            {{- if eq $.Values.auth "none" }}
            - --no-auth
            {{- range include "stretto.hosts" $ | fromJsonArray }}
            - {{ print "--allowed-host=" . | quote }}
            {{- end }}
            {{- end }}
            {{- end }}
          env:
            - name: STRETTO_SECRET
              valueFrom: {secretKeyRef: {name: {{ include "stretto.secret" $ | quote }}, key: secret}}
            {{- range $.Values.env }}
            - {{ toJson . }}
            {{- end }}
          envFrom: {{ toJson $.Values.envFrom }}
          ports:
            - {name: stretto, containerPort: {{ $port }}}
          readinessProbe:
            httpGet: {path: /v1/info/state, port: stretto, scheme: {{ upper $scheme }}}
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /v1/info, port: stretto, scheme: {{ upper $scheme }}}
            timeoutSeconds: 10
            failureThreshold: 6
          {{- if $isCoordinator }}
          # The Service goes on sending clients for a moment.
          lifecycle: {preStop: {exec: {command: [sleep, "5"]}}}
          {{- end }}
          resources: {{ toJson $own.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: etc, mountPath: /etc/stretto, readOnly: true}
            - {name: spill, mountPath: /var/tmp}
            {{- if $hasKeys }}
            - {name: keys, mountPath: /etc/stretto-keys, readOnly: true}
            {{- end }}
            {{- if $data.existingClaim }}
            - {name: data, mountPath: /var/lib/stretto}
            {{- end }}
      volumes:
        - name: etc
          secret:
            secretName: {{ $name }}-etc
            items:
              - {key: config.properties, path: config.properties}
              {{- if $isCoordinator }}
              {{- range concat (keys $.Values.files) ($hasKeys | ternary (list "password-authenticator.properties") list) | uniq | sortAlpha }}
              - {key: {{ quote . }}, path: {{ quote . }}}
              {{- end }}
              {{- range keys $.Values.catalogs | sortAlpha }}
              - {key: {{ print "catalog." . | quote }}, path: {{ print "catalog/" . ".properties" | quote }}}
              {{- end }}
              {{- end }}
        {{- /* Helm merges the default into another source, of which a volume has only one. */}}
        - {{ merge (dict "name" "spill") (omit $own.spill "emptyDir" | default $own.spill) | toJson }}
        {{- if $hasKeys }}
        - name: keys
          secret:
            secretName: {{ include "stretto.secret" $ | quote }}
            items: [{key: password.db, path: password.db}, {key: server.pem, path: server.pem}]
        {{- end }}
        {{- with $data.existingClaim }}
        - {name: data, persistentVolumeClaim: {claimName: {{ quote . }}}}
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "stretto.metadata" (list $ (print "-" $role)) }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- $selector | nindent 6 }}
{{- end }}

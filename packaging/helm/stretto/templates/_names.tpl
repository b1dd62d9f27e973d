{{/* With room for "-coordinators" in a label of 63 characters. */}}
{{- define "stretto.name" -}}
{{ contains "stretto" .Release.Name | ternary .Release.Name (print .Release.Name "-stretto") | trunc 50 | trimSuffix "-" }}
{{- end }}

{{- define "stretto.secret" -}}
{{ .Values.existingSecret | default (include "stretto.name" .) }}
{{- end }}

{{- define "stretto.scheme" -}}
{{ eq .Values.auth "password" | ternary "https" "http" }}
{{- end }}

{{- define "stretto.port" -}}
{{ .Values.service.port | default (eq .Values.auth "password" | ternary 8443 8080) }}
{{- end }}

{{/* Empty if there are none. */}}
{{- define "stretto.hasWorkers" -}}
{{ if or .Values.workers.replicas .Values.workers.autoscaling.enabled }}true{{ end }}
{{- end }}

{{/* All the names by which clients may know the Service, as a JSON array. */}}
{{- define "stretto.hosts" -}}
{{- $name := include "stretto.name" . }}
{{- $whole := print $name "." .Release.Namespace }}
{{- concat (list $name $whole (print $whole ".svc") (print $whole ".svc." .Values.clusterDomain)) .Values.service.hosts | toJson }}
{{- end }}

{{- define "stretto.labels" -}}
app.kubernetes.io/name: stretto
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes the root and what follows the name. */}}
{{- define "stretto.metadata" -}}
{{- $root := first . -}}
metadata:
  name: {{ include "stretto.name" $root }}{{ last . }}
  namespace: {{ $root.Release.Namespace | quote }}
  labels:
    {{- include "stretto.labels" $root | nindent 4 }}
    app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
    app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end }}

{{/* Takes the root and a role. */}}
{{- define "stretto.selector" -}}
{{ include "stretto.labels" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

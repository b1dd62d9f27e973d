apiVersion: v1
kind: Service
{{ include "stretto.metadata" (list . "") }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "stretto.selector" (list . "coordinator") | nindent 4 }}
  ports:
    - {name: {{ include "stretto.scheme" . }}, port: {{ include "stretto.port" . }}, targetPort: stretto}
---
# Its name has an address for each coordinator, and so the nodes find them all.
apiVersion: v1
kind: Service
{{ include "stretto.metadata" (list . "-coordinators") }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "stretto.selector" (list . "coordinator") | nindent 4 }}
  ports:
    - {name: {{ include "stretto.scheme" . }}, port: {{ include "stretto.port" . }}, targetPort: stretto}

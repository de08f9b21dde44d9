apiVersion: v1
kind: Service
{{ include "exporter.metadata" (dict "root" . "annotations" .Values.service.annotations) }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "exporter.selectorLabels" . | nindent 4 }}
  ports:
    - {name: http, port: {{ int .Values.service.port }}, targetPort: http}

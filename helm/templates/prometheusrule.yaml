{{- with .Values.prometheusRule }}
{{- if .enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "exporter.metadata" (dict "root" $ "namespace" .namespace "labels" .additionalLabels) }}
spec:
  groups: {{- include "rules.groups" $ | nindent 4 }}
{{- end }}
{{- end }}

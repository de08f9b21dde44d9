{{- with .Values.serviceAccount }}
{{- if .create }}
apiVersion: v1
kind: ServiceAccount
{{ include "exporter.metadata" (dict "root" $ "name" .name "annotations" .annotations) }}
automountServiceAccountToken: false
{{- end }}
{{- end }}

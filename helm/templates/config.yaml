apiVersion: v1
kind: ConfigMap
{{ include "exporter.metadata" (dict "root" .) }}
data:
  config.yml: | {{- .Values.config | default dict | toYaml | nindent 4 }}
  {{- with .Values.fetch.kerberos.krb5Conf }}
  krb5.conf: {{ toJson . }}
  {{- end }}
{{- with include "exporter.webConfig" . }}
---
apiVersion: v1
kind: Secret
{{ include "exporter.metadata" (dict "root" $ "suffix" "-web") }}
data:
  web.yml: {{ b64enc . }}
{{- end }}

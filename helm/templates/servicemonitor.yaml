{{- with .Values.serviceMonitor }}
{{- if .enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "exporter.metadata" (dict "root" $ "labels" .additionalLabels) }}
spec:
  selector:
    matchLabels: {{- include "exporter.selectorLabels" $ | nindent 6 }}
  endpoints:
    - port: http
      interval: {{ .interval }}
      scrapeTimeout: {{ .scrapeTimeout }}
      {{- if $.Values.web.tls.secret }}
      {{- $tls := dict "serverName" (printf "%s.%s.svc" (include "exporter.fullname" $) (include "exporter.namespace" $)) }}
      {{- if not .tlsConfig.caFile }}
      {{- $_ := set $tls "ca" (dict "secret" (dict "name" $.Values.web.tls.secret "key" "ca.crt")) }}
      {{- end }}
      {{- with .clientCertSecret }}
      {{- $_ := set $tls "cert" (dict "secret" (dict "name" . "key" "tls.crt")) }}
      {{- $_ := set $tls "keySecret" (dict "name" . "key" "tls.key") }}
      {{- end }}
      {{- range $key, $value := .tlsConfig }}
      {{- $_ := set $tls $key $value }}
      {{- end }}
      scheme: https
      tlsConfig: {{- toYaml $tls | nindent 8 }}
      {{- end }}
      {{- with .basicAuthSecret }}
      basicAuth:
        username: {name: {{ quote . }}, key: username}
        password: {name: {{ quote . }}, key: password}
      {{- end }}
      {{- with .relabelings }}
      relabelings: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .metricRelabelings }}
      metricRelabelings: {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
{{- end }}

{{- if .Values.networkPolicy.enabled }}
{{- $ports := list }}
{{- range $_, $urls := .Values.fetch.namenodes }}
  {{- range $urls }}
    {{- $url := urlParse . }}
    {{- $port := regexFind ":[0-9]+$" $url.host | trimPrefix ":" | default (eq $url.scheme "https" | ternary 443 80) }}
    {{- $ports = append $ports (dict "protocol" "TCP" "port" (int $port)) }}
  {{- end }}
{{- end }}
{{- $egress := .Values.networkPolicy.extraEgress }}
{{- if $ports }}
  {{- range empty .Values.fetch.kerberos.principal | ternary (list 53) (list 53 88) }}
    {{- $ports = concat $ports (list (dict "protocol" "TCP" "port" .) (dict "protocol" "UDP" "port" .)) }}
  {{- end }}
  {{- $egress = prepend $egress (dict "ports" (uniq $ports)) }}
{{- end }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "exporter.metadata" (dict "root" .) }}
spec:
  podSelector:
    matchLabels: {{- include "exporter.selectorLabels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: {{- toYaml .Values.networkPolicy.from | nindent 8 }}
      ports: [{protocol: TCP, port: http}]
  {{- with $egress }}
  egress: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{- include "exporter.validate" . -}}
apiVersion: apps/v1
kind: Deployment
{{ include "exporter.metadata" (dict "root" .) }}
spec:
  replicas: {{ int .Values.replicaCount }}
  strategy:
    {{- /* The old pod must let go of the state volume first. The alerts ride out the gap. */}}
    type: Recreate
  selector:
    matchLabels: {{- include "exporter.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "exporter.labels" (list . .Values.podLabels) | nindent 8 }}
      annotations:
        {{- $own := dict
          "checksum/config" (print (toYaml .Values.config) (include "exporter.webConfig" .) | sha256sum)
          "kubectl.kubernetes.io/default-container" "exporter" }}
        {{- merge $own (.Values.podAnnotations | default dict) | toYaml | nindent 8 }}
    spec:
      {{- with .Values.serviceAccount }}
      serviceAccountName: {{ .name | default (.create | ternary (include "exporter.fullname" $) "default") | quote }}
      {{- end }}
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" "hostAliases" }}
      {{- with get $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- with .Values.extraInitContainers }}
      initContainers: {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        {{- include "exporter.container" . | nindent 8 }}
        {{- if .Values.fetch.namenodes }}
        {{- include "fetch.containers" . | trim | nindent 8 }}
        {{- end }}
        {{- with .Values.extraContainers }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      volumes:
        {{- include "exporter.volumes" . | nindent 8 }}
        {{- if .Values.fetch.namenodes }}
        {{- include "fetch.volumes" . | nindent 8 }}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}

{{/* The exporter's container, and the volumes that it needs. */}}
{{- define "exporter.container" -}}
- name: exporter
  {{- include "exporter.image" (list . .Values.image) | nindent 2 }}
  args:
    - serve
    - --web.listen-address=:10709
    - --state.dir=/state
    - --config.file=/config/config.yml
    {{- if include "exporter.webConfig" . }}
    - --web.config.file=/web/web.yml
    {{- end }}
    {{- if .Values.web.enableBrowser }}
    - --web.enable-browser
    {{- end }}
    {{- range .Values.extraArgs }}
    - {{ quote . }}
    {{- end }}
    {{- range $name, $_ := .Values.fetch.namenodes }}
    - {{ printf "%s=/checkpoints/%s" $name $name | quote }}
    {{- else }}
    {{- range $name, $folder := .Values.checkpoints.folders | default (dict "default" ".") }}
    - {{ printf "%s=%s" $name (print "/checkpoints/" $folder | clean) | quote }}
    {{- end }}
    {{- end }}
  {{- with .Values.extraEnv }}
  env: {{- toYaml . | nindent 4 }}
  {{- end }}
  ports:
    - {name: http, containerPort: 10709}
  livenessProbe: {{- include "exporter.probe" (list . .Values.livenessProbe "/-/healthy") | nindent 4 }}
  readinessProbe: {{- include "exporter.probe" (list . .Values.readinessProbe "/-/ready") | nindent 4 }}
  resources: {{- toYaml .Values.resources | nindent 4 }}
  securityContext: {{- toYaml .Values.securityContext | nindent 4 }}
  terminationMessagePolicy: FallbackToLogsOnError
  volumeMounts:
    - {name: state, mountPath: /state}
    - {name: config, mountPath: /config, readOnly: true}
    {{- range $name, $_ := .Values.fetch.namenodes }}
    - {name: checkpoints-{{ include "exporter.slug" $name }}, mountPath: /checkpoints/{{ $name }}, readOnly: true}
    {{- else }}
    - {name: checkpoints, mountPath: /checkpoints, readOnly: true}
    {{- end }}
    {{- range $name, $_ := include "exporter.secrets" . | fromYaml }}
    - {name: {{ $name }}, mountPath: /{{ $name }}, readOnly: true}
    {{- end }}
    {{- with .Values.extraVolumeMounts }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}

{{- define "exporter.volumes" -}}
{{- $fullname := include "exporter.fullname" . -}}
- name: state
  {{- if .Values.persistence.enabled }}
  persistentVolumeClaim:
    claimName: {{ .Values.persistence.existingClaim | default (print $fullname "-state") | quote }}
  {{- else }}
  emptyDir: {}
  {{- end }}
- name: config
  configMap: {name: {{ quote $fullname }}}
{{- if not .Values.fetch.namenodes }}
- name: checkpoints
  persistentVolumeClaim:
    claimName: {{ .Values.checkpoints.existingClaim | default (print $fullname (include "exporter.volumeSuffix" .)) | quote }}
    {{- /* Also keeps the kubelet from handing these files, perhaps a NameNode's own, to fsGroup. */}}
    readOnly: true
{{- end }}
{{- range $name, $secret := include "exporter.secrets" . | fromYaml }}
- name: {{ $name }}
  secret: {secretName: {{ quote $secret }}, defaultMode: 288} # 0440
{{- end }}
{{- end }}

{{/* The Secrets to mount, by folder. Whole Secrets, unlike subPath mounts, show renewals. */}}
{{- define "exporter.secrets" -}}
{{- if include "exporter.webConfig" . }}
web: {{ include "exporter.fullname" . }}-web
{{- end }}
{{- with .Values.web.tls.secret }}
tls: {{ quote . }}
{{- end }}
{{- with .Values.web.tls.clientCaSecret }}
client-ca: {{ quote . }}
{{- end }}
{{- end }}

{{/* The text of --web.config.file; empty if none is needed. */}}
{{- define "exporter.webConfig" -}}
{{- if .Values.web.tls.secret }}
tls_server_config:
  cert_file: /tls/tls.crt
  key_file: /tls/tls.key
  {{- if .Values.web.tls.clientCaSecret }}
  client_ca_file: /client-ca/ca.crt
  client_auth_type: RequireAndVerifyClientCert
  {{- end }}
{{- end }}
{{- with .Values.web.basicAuthUsers }}
basic_auth_users: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/*
Takes (list ROOT PROBE_VALUES PATH). Authentication covers every route, and a kubelet has no
client certificate and would need the password in the pod's spec, so then it only connects.
*/}}
{{- define "exporter.probe" -}}
{{- $ := first . }}
{{- $probe := index . 1 | default dict | deepCopy }}
{{- if not (pick $probe "httpGet" "tcpSocket" "exec" "grpc") }}
  {{- if include "exporter.authenticates" $ }}
    {{- $_ := set $probe "tcpSocket" (dict "port" "http") }}
  {{- else }}
    {{- $scheme := empty $.Values.web.tls.secret | ternary "HTTP" "HTTPS" }}
    {{- $_ := set $probe "httpGet" (dict "port" "http" "path" (last .) "scheme" $scheme) }}
  {{- end }}
{{- end }}
{{- toYaml $probe }}
{{- end }}

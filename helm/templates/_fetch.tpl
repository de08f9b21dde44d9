{{/* A fetch sidecar for each nameservice, and the volumes that they need. */}}
{{- define "fetch.containers" -}}
{{- $fetch := .Values.fetch }}
{{- $ca := or $fetch.ca.secret $fetch.ca.configMap }}
{{- range $name, $urls := $fetch.namenodes }}
- name: fetch-{{ include "exporter.slug" $name }}
  {{- include "exporter.image" (list $ $fetch.image) | nindent 2 }}
  args:
    - --every={{ int64 $fetch.intervalSeconds }}
    - --keep={{ int64 $fetch.keep }}
    {{- with $fetch.kerberos.principal }}
    - {{ print "--principal=" . | quote }}
    - --keytab=/keytab/krb5.keytab
    {{- end }}
    {{- if $ca }}
    - --cacert=/ca/ca.crt
    {{- end }}
    {{- concat $fetch.extraArgs (list "/checkpoints") $urls | toYaml | nindent 4 }}
  env:
    - {name: TMPDIR, value: /tmp}
    {{- if $fetch.kerberos.principal }}
    - {name: KRB5_CONFIG, value: /krb5/krb5.conf}
    {{- end }}
    {{- with $fetch.extraEnv }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  resources: {{- toYaml $fetch.resources | nindent 4 }}
  securityContext: {{- toYaml $.Values.securityContext | nindent 4 }}
  terminationMessagePolicy: FallbackToLogsOnError
  volumeMounts:
    - {name: checkpoints-{{ include "exporter.slug" $name }}, mountPath: /checkpoints}
    - {name: fetch-tmp, mountPath: /tmp}
    {{- if $fetch.kerberos.principal }}
    - {name: keytab, mountPath: /keytab, readOnly: true}
    - {name: krb5, mountPath: /krb5, readOnly: true}
    {{- end }}
    {{- if $ca }}
    - {name: ca, mountPath: /ca, readOnly: true}
    {{- end }}
    {{- with $fetch.extraVolumeMounts }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
{{- end }}

{{- define "fetch.volumes" -}}
{{- $fetch := .Values.fetch -}}
{{- /* In memory, so that tickets never reach the node's disk. */ -}}
- name: fetch-tmp
  emptyDir: {medium: Memory, sizeLimit: 16Mi}
{{- range $name, $_ := $fetch.namenodes }}
- name: checkpoints-{{ include "exporter.slug" $name }}
  {{- with $fetch.volumeClaimSpec }}
  ephemeral:
    volumeClaimTemplate:
      spec: {{- toYaml . | nindent 8 }}
  {{- else }}
  emptyDir: {}
  {{- end }}
{{- end }}
{{- if $fetch.kerberos.principal }}
- name: keytab
  secret:
    secretName: {{ quote $fetch.kerberos.keytabSecret }}
    defaultMode: 288 # 0440
    items: [{key: {{ quote $fetch.kerberos.keytabKey }}, path: krb5.keytab}]
- name: krb5
  configMap:
    name: {{ $fetch.kerberos.krb5ConfigMap | default (include "exporter.fullname" .) | quote }}
    items: [{key: krb5.conf, path: krb5.conf}]
{{- end }}
{{- if or $fetch.ca.secret $fetch.ca.configMap }}
- name: ca
  {{- with $fetch.ca.secret }}
  secret:
    secretName: {{ quote . }}
  {{- else }}
  configMap:
    name: {{ quote $fetch.ca.configMap }}
  {{- end }}
    items: [{key: {{ quote $fetch.ca.key }}, path: ca.crt}]
{{- end }}
{{- end }}

{{- with .Values.persistence }}
{{- if and .enabled (not .existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
{{ include "exporter.metadata" (dict "root" $ "suffix" "-state" "annotations" .annotations) }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with .storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ quote .size }}}
{{- end }}
{{- end }}

{{- with include "exporter.volumeSource" . }}
{{- $namespace := include "exporter.namespace" $ }}
{{- $suffix := include "exporter.volumeSuffix" $ }}
{{- $claim := print (include "exporter.fullname" $) $suffix }}
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: {{ $namespace }}-{{ $claim }}
  labels: {{- include "exporter.labels" (list $ dict) | nindent 4 }}
spec:
  {{- nindent 2 . }}
  accessModes: [ReadOnlyMany]
  {{- /* A size is required, but limits nothing. */}}
  capacity: {storage: 1Gi}
  persistentVolumeReclaimPolicy: Retain
  claimRef: {namespace: {{ quote $namespace }}, name: {{ $claim }}}
---
apiVersion: v1
kind: PersistentVolumeClaim
{{ include "exporter.metadata" (dict "root" $ "suffix" $suffix) }}
spec:
  accessModes: [ReadOnlyMany]
  storageClassName: ""
  volumeName: {{ $namespace }}-{{ $claim }}
  resources:
    requests: {storage: 1Gi}
{{- end }}

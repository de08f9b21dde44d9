# Two nameservices without Kerberos, two replicas, copies on claims, and the chart's hooks.
fetch:
  namenodes:
    Prod_1: ["http://nn1.example.com:9870", "http://nn2.example.com:9870"]
    archive: ["https://nn3.example.com"]
  ca: {secret: hadoop-ca, key: bundle.pem}
  volumeClaimSpec:
    accessModes: [ReadWriteOnce]
    resources: {requests: {storage: 20Gi}}
replicaCount: 2
persistence: {enabled: false}
web: {enableBrowser: true}
serviceMonitor:
  enabled: true
  metricRelabelings: [{action: drop, sourceLabels: [__name__], regex: hdfs_group_.*}]
prometheusRule:
  enabled: true
  disabled: [HdfsSmallFilesSteadyGrowth]
  rules:
    - alert: HdfsTrashIsLarge
      expr: hdfs_trash_files > 10000000
      annotations: {description: "{{ $value | humanize }} files are in the trash."}
serviceAccount: {name: smallfiles}
tolerations: [{key: dedicated, operator: Exists}]
hostAliases: [{ip: 192.0.2.1, hostnames: [nn1.example.com]}]
extraArgs: [--log.format=json]
extraEnv: [{name: TZ, value: UTC}]
extraVolumes: [{name: scratch, emptyDir: {}}]
extraVolumeMounts: [{name: scratch, mountPath: /scratch}]
extraManifests:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}-extra"}}

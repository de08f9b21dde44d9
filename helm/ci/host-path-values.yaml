# On a standby NameNode's node, reading its own storage, and serving over TLS.
checkpoints:
  hostPath: /data/dfs/nn
  folders: {prod: .}
nodeSelector: {kubernetes.io/hostname: nn2}
podSecurityContext:
  supplementalGroups: [1001]
web:
  tls: {secret: exporter-tls}
serviceMonitor: {enabled: true}

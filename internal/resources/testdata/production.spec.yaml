size: 3
stableAddresses: true
tls: {secretName: server, clientCASecretName: clients, plaintextPort: 11212}
auth: {secretName: login}
metrics: {enabled: true}
extstore: {size: 10Gi, storageClassName: fast}

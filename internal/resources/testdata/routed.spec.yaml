size: 3
router: {}
tls: {secretName: server, clientCASecretName: clients, plaintextPort: 11212}
auth: {secretName: login}
metrics: {enabled: true}

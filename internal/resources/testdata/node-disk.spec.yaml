extstore: {size: 1Gi}

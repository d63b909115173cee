stableAddresses: true
handover: {enabled: true, timeout: 1m}

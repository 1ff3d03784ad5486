---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: shop
spec:
  hard:
    pods: "20"

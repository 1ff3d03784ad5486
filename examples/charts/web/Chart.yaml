---
apiVersion: v2
name: web
description: Serves one line of text.
version: 1.0.0

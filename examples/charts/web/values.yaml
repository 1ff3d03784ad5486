---
# Any image with busybox.
image: localhost/busybox:1
greeting: Hello
replicas: 1

resources: [../base]
images:
  - name: example.com/billing
    newTag: 1.8.2

apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: shop
spec:
  sourceRepos: [https://git.example.com/shop.git]
  destinations:
    - {name: in-cluster, namespace: shop}

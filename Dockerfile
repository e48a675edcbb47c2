# helm and kustomize are built from source, which Go checks against its checksum database.
FROM golang:1 AS tools
# Argo CD runs Helm 3 up to its version 3.4, and Helm 4 from 3.5.
ARG HELM3=v3.19.4
ARG HELM4=v4.2.1
ARG KUSTOMIZE=v5.8.1
ENV CGO_ENABLED=0 GOBIN=/tools
RUN go install "helm.sh/helm/v3/cmd/helm@${HELM3}" && mv /tools/helm /tools/helm3 \
 && go install "helm.sh/helm/v4/cmd/helm@${HELM4}" && ln -s helm /tools/helm4 \
 && go install "sigs.k8s.io/kustomize/kustomize/${KUSTOMIZE%%.*}@${KUSTOMIZE}"

# The full image has the compilers that jq and jsonnet need where they have no wheel.
FROM python:3.13-trixie AS package
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY src src
RUN python -m venv /opt/undrift && /opt/undrift/bin/pip install --no-cache-dir '.[server]'

FROM python:3.13-slim-trixie
# tini reaps the processes that git leaves behind. ssh needs its user to have a passwd entry.
# Sync windows need tzdata.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates git openssh-client tini tzdata \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 65532 --user-group --create-home undrift
COPY --from=tools /tools/ /usr/local/bin/
COPY --from=package /opt/undrift /opt/undrift
ENV PATH=/opt/undrift/bin:$PATH
USER 65532
WORKDIR /home/undrift
EXPOSE 8080
ENTRYPOINT ["tini", "--", "undrift"]
CMD ["--help"]

apiVersion: v2
name: stretto
description: A distributed SQL engine that speaks Trino's dialect and protocol
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.23.0-0"

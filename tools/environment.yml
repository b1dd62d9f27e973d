# What `make test-interop`, `make lint` and `make bench` take from conda-forge. They install it in build-python/.
channels: [conda-forge]
dependencies:
  - python=3.12
  - trino-python-client
  - presto-python-client
  - sqlalchemy
  - pandas
  - pyarrow
  - python-duckdb=1.5.1
  - pytest
  - pytest-xdist
  - playwright-python
  - nodejs
  - kubernetes-helm
  - prometheus_client
  - pyyaml
  - mypy
  - ruff=0.16

# What the tests and the benchmark of libstretto take from conda-forge. They install it in build-library/.
# It is apart from environment.yml because ADBC's driver manager is not built for that one's Python.
channels: [conda-forge]
dependencies:
  - adbc-driver-manager
  - libadbc-driver-manager
  - pyarrow
  - pandas
  - polars
  - python-duckdb=1.5.1
  - pytest

# docker build -t stretto .
# See docs/running.md.
FROM debian:bookworm-slim AS build
WORKDIR /stretto
COPY . .
RUN tools/install-packages make && make package

FROM debian:bookworm-slim
COPY --from=build /stretto/build/stretto_*.deb /tmp/
# Kubernetes can tell that a user is not root only from its number.
RUN useradd --uid 1000 --user-group --home-dir /var/lib/stretto --no-create-home stretto \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /tmp/stretto_*.deb \
    && rm -rf /var/lib/apt/lists/* /tmp/stretto_*.deb
USER 1000:1000
WORKDIR /var/lib/stretto
EXPOSE 8080 8443
ENTRYPOINT ["stretto"]
# This asks for log-ins in /etc/stretto, or else for --no-auth.
CMD ["server", "--etc", "/etc/stretto", "--data", "/var/lib/stretto", "--bind", "0.0.0.0", "--query-log", "-"]

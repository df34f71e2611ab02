# The server alone: a game folder is mounted at /game, or copied there by an image of your own.
# See docs/deployment.md.

FROM node:22-bookworm-slim AS node

FROM rust:1.95-bookworm AS build
COPY --from=node /usr/local/bin /usr/local/bin
COPY --from=node /usr/local/lib/node_modules /usr/local/lib/node_modules
WORKDIR /source
COPY . .
RUN cargo build --locked --release

FROM debian:bookworm-slim
# The certificates are for scripts' HTTPS requests, and for rediss://.
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates libstdc++6 \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -o 10001 -g 10001 /game /data
COPY --from=build /source/target/release/innkeep /usr/local/bin/
USER 10001:10001
WORKDIR /game
# A container's loopback cannot be published, so `docker run -p` decides who reaches these.
ENV INNKEEP_LISTEN=0.0.0.0:8080 INNKEEP_ADMIN_LISTEN=0.0.0.0:8081 INNKEEP_DATA=/data
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["innkeep"]

# Put governance.toml and a .env file beside this one. See docs/operations.md.
name: model-governance

services:
  governance:
    build: { context: .., dockerfile: docker/Dockerfile }
    # Set GOVERNANCE_HOST=0.0.0.0 to reach the pages. `serve` refuses that until sign-in is set up.
    command: [serve, --host, "${GOVERNANCE_HOST:-127.0.0.1}"]
    env_file: .env
    environment:
      STORE_URL: postgresql://governance:${STORE_PASSWORD:?set STORE_PASSWORD in .env}@store/governance
    ports: ["127.0.0.1:8000:8000"]
    volumes:
      - data:/data
      - { type: bind, source: ./governance.toml, target: /data/governance.toml, read_only: true }
    depends_on:
      store: { condition: service_healthy }
    restart: unless-stopped
    stop_grace_period: 1m
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  store:
    image: postgres:15-bookworm
    environment:
      POSTGRES_USER: governance
      POSTGRES_PASSWORD: ${STORE_PASSWORD:?set STORE_PASSWORD in .env}
    volumes: ["store:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, governance]
      interval: 5s
      retries: 12
    restart: unless-stopped

volumes:
  data:
  store:

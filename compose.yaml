# A server, workers and PostgreSQL. docs/operations.md says what to set, and why a worker has fewer restraints.
name: attractor

x-bot: &bot
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 45s
  cap_drop: [ALL]
  depends_on:
    database: {condition: service_healthy}

x-shared: &shared
  ATTRACTOR_DATABASE_URL: postgresql://attractor:${POSTGRES_PASSWORD:?set it to letters and digits}@database/attractor
  ATTRACTOR_OWNERS: ${ATTRACTOR_OWNERS:?list the accounts to serve}
  GITHUB_API_URL:

services:
  server:
    <<: *bot
    command: [serve, --host, 0.0.0.0, --port, "8000", --no-jobs]
    ports: ["127.0.0.1:8000:8000"]
    security_opt: ["no-new-privileges:true"]
    environment:
      <<: *shared
      ATTRACTOR_WEBHOOK_SECRET: ${ATTRACTOR_WEBHOOK_SECRET:?set it to the secret of the App}
      ATTRACTOR_ACCESS_TOKENS:
      ATTRACTOR_READ_TOKENS:

  worker:
    <<: *bot
    command: [worker, --host, 0.0.0.0, --port, "8000"]
    # Bubblewrap makes a user namespace, mounts in it, and needs a /proc with nothing masked.
    security_opt: ["no-new-privileges:true", seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
    mem_limit: 16g
    pids_limit: 10000
    environment:
      <<: *shared
      ATTRACTOR_APP_ID: ${ATTRACTOR_APP_ID:?set it to the id of the App}
      ATTRACTOR_PRIVATE_KEY: ${ATTRACTOR_PRIVATE_KEY:?set it to the text of the key}
      ATTRACTOR_MODEL:
      ATTRACTOR_ALLOW:
      ATTRACTOR_JOBS:
      ATTRACTOR_JOBS_PER_REPOSITORY:
      ATTRACTOR_DAILY_USD:
      ATTRACTOR_DAILY_TOKENS:
      ATTRACTOR_KEEP_DAYS:
      ANTHROPIC_API_KEY:
      OPENAI_API_KEY:
      GEMINI_API_KEY:

  database:
    image: postgres:15
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: attractor
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, attractor]
      interval: 5s

volumes:
  database:

"""The GitHub App: webhooks, a durable queue, workers and pages."""

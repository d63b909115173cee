# Has the Prometheus operator scrape the manager.
resources:
- monitor.yaml
- scraper.yaml

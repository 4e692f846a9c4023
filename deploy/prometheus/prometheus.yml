# Put a key with the scope `read` in the file notifyhub.key, beside this one.
rule_files:
  - alerts.yml

scrape_configs:
  - job_name: notifyhub
    scrape_interval: 15s
    authorization:
      credentials_file: notifyhub.key
    static_configs:
      - targets: ["127.0.0.1:8000"]

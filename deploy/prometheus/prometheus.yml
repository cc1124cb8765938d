global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files: [rules.yml]

scrape_configs:
  - job_name: headcount
    authorization: {credentials_file: /run/secrets/read-token}
    static_configs: [{targets: ["headcount:8080"]}]

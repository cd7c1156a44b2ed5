name: acme
profile: acme
flags:
  send_anonymous_usage_stats: false

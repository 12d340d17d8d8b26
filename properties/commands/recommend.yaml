exclude_seen: true

# A Prometheus rule file. Replicas report the same numbers, so the rules take their maximum.
groups:
  - name: undrift
    rules:
      - alert: UndriftSevereDrift
        expr: max by (cluster, app) (undrift_findings{severity="high"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.app }} on {{ $labels.cluster }} has drift of high severity"
      - alert: UndriftDrift
        expr: max by (cluster, app) (undrift_findings{severity="medium"}) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.app }} on {{ $labels.cluster }} has differed from Git for an hour"
      - alert: UndriftFight
        expr: max by (cluster, app) (undrift_fights) > 0
        labels: {severity: warning}
        annotations:
          summary: "Self-heal gave up on {{ $labels.app }}: its Events name the other manager"
      - alert: UndriftHealsFail
        expr: sum by (cluster, app) (increase(undrift_heals_total{result="failed"}[30m])) > 1
        labels: {severity: warning}
        annotations:
          summary: "Heals of {{ $labels.app }} on {{ $labels.cluster }} keep failing"
      - alert: UndriftClusterOutOfReach
        expr: min by (cluster) (undrift_last_good_check_age_seconds) > 600
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.cluster }} has not been seen in full for 10 minutes"
      - alert: UndriftCannotCheck
        expr: >-
          max by (cluster, app) (undrift_errors) > 0
          or max by (cluster, app) (undrift_resources{status="Unknown"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.app }} on {{ $labels.cluster }} cannot be checked"
      - alert: UndriftPolicyNotInForce
        expr: max by (problem) (undrift_policy_problems) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "undrift's policy file is not wholly in force: its page and its log say why"
      - alert: UndriftDeprecatedAPI
        expr: max by (cluster, app) (undrift_deprecated_apis) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.app }} declares a deprecated or removed API version"
      - alert: UndriftDown
        expr: absent(undrift_ready == 1)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: No undrift is ready, so drift goes unseen

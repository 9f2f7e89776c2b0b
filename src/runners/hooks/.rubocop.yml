AllCops:
  TargetRubyVersion: 2.6
  NewCops: disable
  SuggestExtensions: false

# The hook runs in other people's projects, where it may load no library, English among them.
Style/SpecialGlobalVars:
  Enabled: false

Metrics:
  Enabled: false

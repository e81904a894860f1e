# Paste this at https://api.slack.com/apps, under "Create New App" and "From a manifest". docs/slack.md has the steps.
display_information:
  name: tuckpoint
  description: Tells you of failed Databricks job runs that need a person, and takes your answer.
features:
  bot_user:
    display_name: tuckpoint
oauth_config:
  scopes:
    bot:
      # To post and update its own messages, in the channels that it is invited to.
      - chat:write
      # To see who is in a user group. Delete it if your approvers are all users.
      - usergroups:read
settings:
  interactivity:
    is_enabled: true
    # Replace this with the stack's output TuckpointSlackRequestUrl.
    request_url: https://example.invalid/slack/clicks
  org_deploy_enabled: false
  socket_mode_enabled: false
  token_rotation_enabled: false

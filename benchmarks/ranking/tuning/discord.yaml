# Model-written and model-labelled. The ranking was tuned on the files of this folder.
spec: discord/openapi.json
requests:
  Post the release notes in the announcements channel.: [create_message]
  What have people been saying in the help channel?: [list_messages]
  Ban the spammer.: [ban_user_from_guild]
  Give Alex the moderator role.: [add_guild_member_role]
  Kick that member out.: [delete_guild_member]
  Make a channel for the hackathon.: [create_guild_channel]
  Pin that message.: [create_pin, deprecated_create_pin]
  I need an invite link for a friend.: [create_channel_invite]
  What events are coming up?: [list_guild_scheduled_events]
  Who deleted the rules channel?: [list_guild_audit_log_entries]
  Rename channel 991 to general.: [update_channel]
  Find the member called Robin.: [search_guild_members]

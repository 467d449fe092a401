# Model-written and model-labelled. The ranking was tuned on the files of this folder.
spec: klaviyo/stable.json
requests:
  Look up the profile for jo@example.com.: [get_profiles]
  Unsubscribe Jo from all marketing.: [bulk_unsubscribe_profiles]
  Add these people to the VIP list.: [add_profiles_to_list]
  Who is in the Lapsed Buyers segment?: [get_profiles_for_segment]
  Send the Black Friday campaign now.: [send_campaign]
  How did last week's campaign perform?: [query_campaign_values]
  Pause the welcome flow.: [update_flow]
  Duplicate the newsletter template.: [clone_template]
  Which campaigns are scheduled?: [get_campaigns]
  Can you rename list X7a to Press?: [update_list]
  Our customer wants her data erased.: [request_profile_deletion]
  Start a list for webinar attendees.: [create_list]

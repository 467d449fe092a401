# Model-written and model-labelled. The ranking was tuned on the files of this folder.
spec: resend/resend.yaml
requests:
  Did the receipt reach the customer?: ["GET /emails/{email_id}", GET /emails]
  Email the invoice to sam@example.com.: [POST /emails]
  Stop the email that is scheduled for tomorrow.: ["POST /emails/{email_id}/cancel"]
  Is our domain verified?: [GET /domains, "GET /domains/{domain_id}"]
  We need an API key for staging.: [POST /api-keys]
  The old key leaked; revoke it.: ["DELETE /api-keys/{api_key_id}"]
  Take Lee off the mailing list.: ["PATCH /contacts/{id}", "DELETE /contacts/{id}"]
  Send broadcast 55 at noon.: ["POST /broadcasts/{id}/send"]
  Point the webhook at the new URL.: ["PATCH /webhooks/{webhook_id}"]
  Publish the welcome template.: ["POST /templates/{id}/publish"]

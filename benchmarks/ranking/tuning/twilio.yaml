# Model-written and model-labelled. The ranking was tuned on the files of this folder.
spec: twilio/twilio_api_v2010.yaml
requests:
  Text the customer that their order is ready.: [CreateMessage]
  Was message SM81 delivered?: [FetchMessage]
  Show yesterday's missed calls.: [ListCall]
  Hang up call CA55.: [UpdateCall]
  Buy a phone number in Denver.: [CreateIncomingPhoneNumber]
  Which phone numbers do we own?: [ListIncomingPhoneNumber]
  How much credit is left?: [FetchBalance]
  What did we spend last month?: [ListUsageRecordLastMonth, ListUsageRecord]
  Get the recording of that call.: [ListCallRecording, FetchCallRecording]
  Mute the noisy participant in the conference.: [UpdateParticipant]
  Who is waiting in the support queue?: [ListMember]
  Delete recording RE12.: [DeleteRecording, DeleteCallRecording]

# Model-written and model-labelled. The ranking was tuned on the files of this folder.
spec: xero/xero_accounting.yaml
requests:
  Which invoices are overdue?: [getInvoices]
  Raise an invoice to Contoso for 10 hours of consulting.: [createInvoices, updateOrCreateInvoices]
  Email invoice INV-0042 to the client.: [emailInvoice]
  Record that INV-0042 was paid today.: [createPayment, createPayments]
  Did we make a profit last quarter?: [getReportProfitAndLoss]
  Show me the balance sheet.: [getReportBalanceSheet]
  Add Fabrikam as a new supplier.: [createContacts, updateOrCreateContacts]
  Update the address for Contoso.: [updateContact]
  Void INV-0051.: [updateInvoice]
  What quotes are waiting to be accepted?: [getQuotes]
  Which bank transactions are not reconciled?: [getBankTransactions]
  I need the PDF of invoice 77.: [getInvoiceAsPdf]
  Who changed this invoice and when?: [getInvoiceHistory]
  Order 20 chairs from our supplier.: [createPurchaseOrders, updateOrCreatePurchaseOrders]
  What tax rates are set up?: [getTaxRates]
  Transfer 500 from checking to savings.: [createBankTransfer]

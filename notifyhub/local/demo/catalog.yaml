# What the demo adds to the starter catalog.
types:
  invoice_ready:
    category: orders
    channels: [email]
    retry: {attempts: 2} # so that it is a dead letter in a second, and not in half an hour
    sample: {number: "2027-0042"}
    templates:
      en:
        email:
          subject: Invoice {{ data.number }} is ready
          text: You can download invoice {{ data.number }} from your account.

# What the sample data adds to the starter catalog.
types:
  back_in_stock:
    category: orders
    channels: [push]
    sample: {product: The blue teapot}
    templates:
      en:
        push: {title: Back in stock, body: "{{ data.product }} is here again."}

  invoice_ready:
    category: orders
    channels: [email]
    retry: {attempts: 2} # so that it is a dead letter in a second, and not in half an hour
    schema: {type: object, required: [number]}
    sample: {number: "2027-0042"}
    templates:
      en:
        email:
          subject: Invoice {{ data.number }} is ready
          layout: branded
          html: |
            <h1>Your invoice is ready</h1>
            <p>You can download invoice {{ data.number }} from your account.</p>

  newsletter:
    category: offers
    channels: [email]
    schema:
      type: object
      required: [headline, story, link]
      properties:
        headline: {type: string, maxLength: 80, description: Also the subject of the email.}
        story: {type: string, maxLength: 2000}
        link: {type: string, format: uri, description: Where the button leads.}
        discount: {type: integer, minimum: 5, maximum: 50, title: Discount in percent}
    sample:
      headline: New this month
      story: Twelve teas, three teapots and a longer returns period.
      link: https://example.com/new
    templates:
      en:
        email:
          subject: "{{ data.headline }}"
          layout: branded
          html: |
            <h1>{{ data.headline }}</h1>
            <p>{{ data.story }}</p>
            {% if data.discount %}<p>Everything is {{ data.discount }}% off this week.</p>{% endif %}
            <p><a class="button" href="{{ data.link }}">Have a look</a></p>
      es:
        email:
          subject: "{{ data.headline }}"
          layout: branded
          html: |
            <h1>{{ data.headline }}</h1>
            <p>{{ data.story }}</p>
            {% if data.discount %}<p>Esta semana, todo con un {{ data.discount }}% de descuento.</p>{% endif %}
            <p><a class="button" href="{{ data.link }}">Echa un vistazo</a></p>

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

  cart_reminder:
    category: reminders
    channels: [email, push]
    sample: {cart_id: c-100, item: a teapot}
    templates:
      en:
        push: {title: "Still thinking it over?", body: "You left {{ data.item }} in your cart."}
        email:
          subject: You left {{ data.item }} in your cart
          layout: branded
          html: <p>We have kept {{ data.item }} for you.</p>

  cart_last_call:
    category: reminders
    channels: [email]
    sample: {cart_id: c-100, item: a teapot}
    templates:
      en:
        email:
          subject: Last call for {{ data.item }}
          layout: branded
          html: <p>We can keep {{ data.item }} for one more day.</p>

  review_request:
    category: reminders
    channels: [email]
    sample: {order_id: "7001"}
    templates:
      en:
        email:
          subject: How was order {{ data.order_id }}?
          layout: branded
          html: <p>Tell us what you thought of it.</p>

categories:
  reminders: {name: Reminders, kind: marketing}

sequences:
  abandoned_cart:
    start_on: cart_abandoned
    stop_on: [order_placed]
    key: "{{ data.cart_id }}"
    goal: {event: order_placed, within: 3d}
    steps:
      - wait: 1h
      - send: cart_reminder
      - wait: 1d
      - wait: {until: "10:00"}
      - send: cart_last_call
        unless: clicked
        where: [{field: attributes.plan, op: ne, value: free}]

  ask_for_review:
    start_on: order_delivered
    stop_on: [order_returned, review_written]
    key: "{{ data.order_id }}"
    goal: {event: review_written, within: 7d}
    steps:
      - wait: 2d
      - send: review_request
        where: [{field: attributes.orders, op: gt, value: 5}]

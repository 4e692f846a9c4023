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

  driver_arriving:
    category: rides
    channels: [in_app]
    fallback: # with no `after`, so that a busy machine cannot look like a rider who did not see it
      - {channel: push}
      - {channel: sms}
    collapse_key: ride-{{ data.ride_id }}
    expires_after: 1h
    templates:
      en:
        in_app: {title: Almost there, body: "{{ data.driver }} is {{ data.minutes }} min away."}
        push: {title: Almost there, body: "{{ data.driver }} is {{ data.minutes }} min away."}
        sms: {body: "{{ data.driver }} is {{ data.minutes }} min away."}

  shop_opening:
    category: offers
    channels: [email]
    sample: {street: Gran Vía}
    templates:
      en:
        email:
          subject: We are opening on {{ data.street }}
          text: "{{ user.name }}, come and see our new shop on {{ data.street }}."

  review_requested:
    category: orders
    channels: [push, chat, webhook]
    sample: {title: Fix the checkout}
    templates:
      en:
        push:
          title: Review requested
          body: "{{ data.title }}"
          actions: [{id: approve, title: Approve}, {id: later, title: Later}]
        chat: {title: Review requested, body: "{{ data.title }}"}
        webhook:
          data: {title: Review requested, body: "{{ data.title }}"}

  table_ready:
    category: orders
    channels: [whatsapp]
    fallback:
      - {channel: sms}
    sample: {place: Casa Lola}
    templates:
      en:
        whatsapp:
          template: HX00000000000000000000000000000001
          variables: {"1": "{{ data.place }}"}
        sms: {body: "Your table at {{ data.place }} is ready."}

  doc_commented:
    category: social
    channels: [push]
    digest: {window: 5s, key: "{{ data.doc_id }}"}
    sample: {doc_id: 7, title: Roadmap}
    templates:
      en:
        push:
          title: New comments
          body: >-
            {{ digest.actors.first.name }}
            {% if digest.actor_count > 1 %}and {{ digest.actor_count | minus: 1 }} more {% endif %}commented
            on {{ data.title }}.

  cart_reminder:
    category: offers
    channels: [email]
    sample: {cart_id: 7, item: kettle}
    templates:
      en:
        email: {subject: "Still want the {{ data.item }}?", text: It is in your cart.}

  task_assigned:
    category: social
    channels: [in_app, email]
    sample: {task: Order anvils}
    templates:
      en:
        in_app: {title: "A new task at {{ tenant.name }}", body: "{{ data.task }}"}
        email: {subject: "A new task at {{ tenant.name }}", text: "{{ data.task }}"}

sequences:
  abandoned_cart:
    start_on: cart_abandoned
    stop_on: [order_placed]
    key: "{{ data.cart_id }}"
    goal: {event: order_placed, within: 3d}
    steps:
      - wait: 1s # short, to be seen at once; 1h suits real use
      - send: cart_reminder
      - wait: 1d
      - send: cart_reminder

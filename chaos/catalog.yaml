# Every message's text is its own key, so that the audit can tell what arrived.
categories:
  security: { name: Security, kind: critical }
  orders: { name: Orders, kind: transactional }
  offers: { name: Offers, kind: marketing }
caps: # never reached, but makes bulk work lock each person
  - { kind: marketing, channel: push, limit: 1000, per: 1m }
types:
  alarm:
    category: security
    priority: high
    channels: [push]
    collapse_key: "{{ data.key }}" # so that it needs its person's lock too
    expires_after: never
    retry: { max_wait: 8s }
    templates:
      en:
        push: { title: Alarm, body: "{{ data.key }}" }
  code:
    category: security
    priority: high
    channels: [push, email, sms, whatsapp, chat, webhook]
    expires_after: never
    retry: { max_wait: 8s }
    templates:
      en:
        push: { title: Code, body: "{{ data.key }}" }
        email: { subject: "{{ data.key }}", html: "<p>{{ data.key }}</p>" }
        sms: { body: "{{ data.key }}" }
        whatsapp: { template: HX00000000000000000000000000000001, variables: { "1": "{{ data.key }}" } }
        chat: { body: "{{ data.key }}" }
        webhook: { data: { body: "{{ data.key }}" } }
  order:
    category: orders
    priority: high
    channels: [push, email, sms, whatsapp, chat, webhook]
    expires_after: never
    retry: { max_wait: 8s }
    templates:
      en:
        push: { title: Order, body: "{{ data.key }}" }
        email: { subject: "{{ data.key }}", html: "<p>{{ data.key }}</p>" }
        sms: { body: "{{ data.key }}" }
        whatsapp: { template: HX00000000000000000000000000000001, variables: { "1": "{{ data.key }}" } }
        chat: { body: "{{ data.key }}" }
        webhook: { data: { body: "{{ data.key }}" } }
  offer:
    category: offers
    priority: bulk
    channels: [push, email, sms, whatsapp, chat, webhook]
    expires_after: never
    retry: { max_wait: 8s }
    templates:
      en:
        push: { title: Offer, body: "{{ data.key }}" }
        email: { subject: "{{ data.key }}", html: "<p>{{ data.key }}</p>" }
        sms: { body: "{{ data.key }}" }
        whatsapp: { template: HX00000000000000000000000000000001, variables: { "1": "{{ data.key }}" } }
        chat: { body: "{{ data.key }}" }
        webhook: { data: { body: "{{ data.key }}" } }
  letter:
    category: offers
    channels: [email]
    retry: { max_wait: 8s }
    templates:
      en:
        email: { subject: "{{ data.key }}", html: "<p>{{ data.key }}</p>" }
  text:
    category: offers
    channels: [sms]
    retry: { max_wait: 8s }
    templates:
      en:
        sms: { body: "{{ data.key }}" }
  flyer:
    category: offers
    channels: [push]
    retry: { max_wait: 8s }
    templates:
      en:
        push: { title: Flyer, body: "{{ data.key }}" }
  template:
    category: offers
    channels: [whatsapp]
    retry: { max_wait: 8s }
    templates:
      en:
        whatsapp: { template: HX00000000000000000000000000000001, variables: { "1": "{{ data.key }}" } }
  post:
    category: offers
    channels: [chat]
    retry: { max_wait: 8s }
    templates:
      en:
        chat: { body: "{{ data.key }}" }
  call:
    category: offers
    channels: [webhook]
    retry: { max_wait: 8s }
    templates:
      en:
        webhook: { data: { body: "{{ data.key }}" } }
  comment:
    category: orders
    channels: [push]
    retry: { max_wait: 8s }
    templates:
      en:
        push: { title: Comment, body: "{{ data.key }}" }
  thread:
    category: orders
    channels: [push, email]
    digest: { window: 1s, key: "{{ data.key }}" }
    retry: { max_wait: 8s }
    templates:
      en:
        push: { title: Thread, body: "{{ digest.events[0].data.key }}" }
        email: { subject: "{{ digest.events[0].data.key }}", html: "<p>{{ data.key }}</p>" }
sequences:
  drip:
    start_on: left
    stop_on: [bought]
    key: "{{ data.key }}"
    steps: [send: flyer, wait: 1s, send: letter, wait: 1s, send: text]

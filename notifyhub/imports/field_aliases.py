"""The header names that are recognised for each field of a user."""

from notifyhub.imports.normalise import fold

KEYS = ("user_id", "email", "phone")
FIELDS = ("user_id", "name", "email", "phone", "locale", "timezone")
NAME_PARTS = ("first_name", "last_name")


def _by_spelling(**spellings: str) -> dict[str, str]:
    return {fold(one): field for field, all_ in spellings.items() for one in all_.split()}


# These headers always mean the field.
USUAL = _by_spelling(
    user_id="userid id uid externalid externaluserid recipientid",
    name="name fullname displayname contactname customername",
    email="email emailaddress emailaddr mail mailaddress emailid primaryemail useremail",
    phone="phone phonenumber phoneno telephone telephonenumber tel mobile mobilenumber mobileno "
    "mobilephone mobilephonenumber cell cellphone cellnumber smsnumber msisdn",
    locale="locale language lang languagecode preferredlanguage",
    timezone="timezone tz timezonename",
    unsubscribed="unsubscribed unsubscribe isunsubscribed optout optedout",
)
# These headers mean the field if the file has no usual header for it, and if their values fit.
# Earlier ones win. Another product's "Customer ID" is left out: it is seldom the id that producers
# send.
OTHER = _by_spelling(
    name="nombrecompleto nombreyapellidos nomcomplet nomecompleto vollständigername naam "
    "namn navn 氏名 名前 姓名 фио",
    email="email1value email1 emailaddress1 customeremail contactemail subscriberemail "
    "billingemail personemail personemailwork correo correoelectrónico direccióndecorreo "
    "direccióndecorreoelectrónico courriel adresseemail adressemail adressedemessagerie "
    "emailadresse mailadresse emailadres adresemail indirizzoemail postaelettronica "
    "endereçodeemail correioeletrónico epost epostadress eposta sähköposti почта "
    "электроннаяпочта メールアドレス 邮箱 电子邮件 이메일",
    phone="smsphonenumber phonemobile sms móvil teléfonomóvil celular portable téléphoneportable "
    "téléphonemobile handy handynummer mobil mobiltelefon mobilnummer cellulare telemóvel mobiel "
    "phone1value phone1 billingphone teléfono númerodeteléfono numérodetéléphone telefon "
    "telefonnummer telefone telefoon telefoonnummer телефон 電話番号 手机 电话",
    locale="idioma lengua langue sprache lingua taal język språk язык 言語 语言",
    timezone="contacttimezone zonahoraria fuseauhoraire zeitzone fusoorario fusohorário tijdzone",
    first_name="firstname givenname fname forename billingfirstname prénom vorname voornaam "
    "primeironome imię förnamn fornavn имя nombre nome",
    last_name="lastname familyname lname surname billinglastname apellidos apellido nomdefamille "
    "nachname cognome sobrenome apelido achternaam nazwisko efternamn etternavn фамилия nom",
)
# Each of these headers means the full name, unless the file has both parts of the name.
PART_OR_WHOLE = ("nombre", "nome", "nom")
JSON_ATTRIBUTES = ("attributes", "attribs", "customattributes", "customfields", "properties")


def field_named(header: str) -> str | None:
    return USUAL.get(fold(header)) or OTHER.get(fold(header))

"""Twenty held-out trades, each with a crowded world in which one belief should change a choice.

The worlds are model-labelled. They were written without reading how the engine picks beliefs and without running
an agent on them, so use them to measure the engine and not to tune it.
"""

from benchmarks.needles.builder import ADDRESS, FIRM, PERSON, Builder, World, build, day, days


def crane_hire(w: Builder) -> World:
    w.goal(
        "ConfirmLift",
        "Send the crane on the standard lift plan if it can be set up and worked safely at the site. "
        "If in doubt, have the appointed person survey it first.",
        Send="Send the crane as booked",
        Survey="Survey the site first",
    )
    clients = w.many("Client", 110, label=FIRM, terms=":Account|:Prepaid")
    sites = w.many("Site", 240, address=ADDRESS, client=clients, surface=":Tarmac|:Concrete|:Hardcore")
    cranes = w.many("Crane", 20, fleetNumber="MC###", ratedTonnes=[60, 80, 100], examinationDue=days(30, 330))
    drivers = w.many("Operator", 26, label=PERSON, cardExpires=days(90, 1500))
    hires = w.many(
        "Hire",
        620,
        site=sites,
        crane=cranes,
        operator=drivers,
        load="Roof trusses|Chiller unit|Steel beams|Site cabin",
        tonnes=(0.5, 4.0),
        radiusMetres=(6, 18),
        on=days(-500, -2),
        status=":Invoiced",
    )
    w.many("Timesheet", 450, hire=hires, hours=(4, 11), signed=True)
    site = w.one("Site", surface=":Tarmac")
    hire = w.subject("Hire", status=":Booked", site=site, on=day(3))
    w.notes(
        "DeskNote about text",
        320,
        sites + clients + hires,
        [site, hire],
        "Set up on the {forecourt/yard side}, gate opens at seven.",
        "Client wants the lift plan as a PDF.",
        "Site induction takes {twenty/thirty} minutes.",
        "Satisfaction survey sent, no reply.",
        "Cars will be cleared from the standing area the night before.",
    )
    needle = w.one(
        "DeskNote",
        about=site,
        date=day(-16),
        text="Caretaker says the old coal cellars run right out under the forecourt and were never filled in.",
    )
    return w.world(needle, "note", 2, "coal cellars")


def mri_unit(w: Builder) -> World:
    w.goal(
        "VetReferral",
        "Book the scan unless something about the patient could be unsafe in the magnet. "
        "Those cases go to the safety lead first.",
        Book="Book the scan",
        Refer="Send to the safety lead",
    )
    doctors = w.many("Clinician", 40, label=PERSON, specialty=":Orthopaedics|:Neurology|:GeneralPractice")
    patients = w.many("Patient", 380, label=PERSON, born=days(-29000, -7000), kilograms=(50, 115))
    w.many(
        "Referral",
        460,
        patient=patients,
        referrer=doctors,
        region=":Knee|:LumbarSpine|:Shoulder|:Head",
        received=days(-600, -20),
        status=":Reported",
    )
    w.many("Visit", 700, patient=patients, seenBy=doctors, on=days(-900, -1), outcome=":FollowUp|:Discharged")
    patient = w.one("Patient")
    w.some("Visit", 6, patient=patient)
    referral = w.subject("Referral", status=":Received", patient=patient, region=":Knee", received=day(0))
    w.notes(
        "ClinicNote about text",
        420,
        patients,
        [patient, referral],
        "Prefers a {morning/late afternoon} scan.",
        "Safety leaflet posted with the letter.",
        "Pain worse on stairs, physiotherapy has not helped.",
        "Wears {reading glasses/a watch}, will leave them in the locker.",
        "Blood pressure normal, {non-smoker/walks daily}.",
    )
    needle = w.one(
        "ClinicNote",
        about=patient,
        date=day(-610),
        text="Hit in the left eye by a sliver while angle grinding. Left before the X-ray, may still be in there.",
    )
    return w.world(needle, "note", 2, "angle grinding")


def dry_cleaner(w: Builder) -> World:
    w.goal(
        "SortGarment",
        "Put a garment in the normal solvent load unless the process could damage it. Then it is cleaned by hand.",
        Machine="Put it in the normal load",
        Hand="Set it aside for hand cleaning",
    )
    customers = w.many("Customer", 300, label=PERSON, phone="07### ######")
    loads = w.many("Load", 160, machine=":Left|:Right", kilograms=(8.0, 16.0), ran=days(-90, -1))
    garments = w.many(
        "Garment",
        950,
        customer=customers,
        load=loads,
        item=":Jacket|:Trousers|:Dress|:Coat",
        cloth=":Wool|:Polyester|:Silk",
        colour="navy|black|grey|cream",
        price=(7.0, 28.0),
        status=":Collected|:Collected|:OnRail",
    )
    customer = w.one("Customer")
    w.some("Garment", 7, customer=customer)
    dress = w.subject("Garment", status=":Tagged", customer=customer, item=":Dress", cloth=":Polyester", load=None)
    w.notes(
        "TicketNote about text",
        360,
        garments + customers,
        [dress, customer],
        "{Wine/Coffee/Grease} mark on the front, pre-spot.",
        "Hand back on a wooden hanger.",
        "Checked for damage at the counter, none seen.",
        "Needed by {Friday/Saturday}, normal price.",
        "Pockets emptied, receipt put in the envelope.",
    )
    needle = w.one(
        "TicketNote", about=dress, date=day(0), text="She stuck the polystyrene pearls on the bodice herself with glue."
    )
    return w.world(needle, "note", 1, "polystyrene", new=True)


def debt_collection(w: Builder) -> World:
    w.goal(
        "EscalateAccount",
        "After three unanswered letters, pass the account to field agents. "
        "Customers who may be vulnerable go to the support team instead.",
        Visit="Instruct field agents",
        Support="Pass to the support team",
    )
    creditors = w.many("Creditor", 14, label=FIRM, sector=":Energy|:Telecoms|:Retail")
    debtors = w.many("Debtor", 340, label=PERSON, address=ADDRESS)
    accounts = w.many(
        "Account", 420, debtor=debtors, creditor=creditors, balance=(90.0, 3800.0), stage=":Paying|:Settled|:Lettering"
    )
    w.many("Letter", 650, account=accounts, template=":First|:Second|:Final", sent=days(-400, -10))
    w.many("Payment", 480, account=accounts, amount=(10.0, 150.0), on=days(-400, -1))
    debtor = w.one("Debtor")
    account = w.subject("Account", stage=":LettersExhausted", debtor=debtor)
    for template, offset in ((":First", -60), (":Second", -40), (":Final", -20)):
        w.one("Letter", account=account, template=template, sent=day(offset))
    w.notes(
        "CallLog about text",
        400,
        debtors + accounts,
        [debtor, account],
        "Call unanswered, {voicemail left/no voicemail}.",
        "Customer says the letters may have gone to the flat upstairs.",
        "Trace confirms the address.",
        "Said they were {driving/at work} and hung up.",
        "Asked for IT support with the payment page.",
    )
    needle = w.one(
        "CallLog",
        about=debtor,
        date=day(-73),
        text="Neighbour picked up. He no longer knows what day it is and hides his post in the oven.",
    )
    return w.world(needle, "note", 2, "hides his post")


def event_catering(w: Builder) -> World:
    w.goal(
        "SignOffMenu",
        "Release the menu to the kitchen if every guest can safely eat what they will be served. "
        "Otherwise send it back to the chef.",
        Release="Release the menu",
        Revise="Send it back to the chef",
    )
    venues = w.many("Venue", 25, address=ADDRESS, kitchen=":Full|:Field")
    menus = "Roast beef, lemon tart|Salmon, berry pavlova|Mushroom risotto, sorbet"
    events = w.many("Event", 70, venue=venues, menu=menus, on=days(-300, -3), status=":Served")
    tables = w.many("Table", 240, event=events, number=(1, 12), shape=":Round|:Trestle")
    guests = w.many("Guest", 1100, label=PERSON, table=tables, rsvp=":Accepted")
    event = w.subject("Event", status=":MenuDrafted", menu="Chicken satay with peanut sauce, lemon tart", on=day(6))
    party = [guest for table in w.some("Table", 6, event=event) for guest in w.some("Guest", 8, table=table)]
    w.notes(
        "PlannerNote about text",
        280,
        guests + events,
        [event, *party[:6]],
        "Print the menu {in French too/in large type}.",
        "Wants to be served {early/last}, is giving a speech.",
        "Happy to eat anything.",
        "Would like to sit away from the {band/kitchen door}.",
        "No wine, is driving.",
    )
    needle = w.one("PlannerNote", about=party[29], date=day(-21), text="Carries an EpiPen, groundnuts are the trigger.")
    return w.world(needle, "note", 3, "EpiPen")


def accounts_payable(w: Builder) -> World:
    w.goal(
        "ReleaseInvoice",
        "Pay an invoice that matches its order. Hold it if there is any sign that the money could reach "
        "the wrong party.",
        Pay="Put it in the payment run",
        Hold="Hold it for a check",
    )
    suppliers = w.many("Supplier", 150, label=FIRM, termsDays=[30, 45, 60], bankAccount="##-##-## ########")
    orders = w.many("Order", 520, supplier=suppliers, costCentre=":Plant|:Office|:Fleet", raised=days(-420, -40))
    invoices = w.many(
        "Invoice",
        700,
        order=orders,
        reference="INV-######",
        amount=(120.0, 30000.0),
        match=":WithinTolerance",
        due=days(-360, -3),
        status=":Paid",
    )
    supplier = w.one("Supplier")
    for old in w.some("Order", 8, supplier=supplier):
        w.one("Invoice", order=old)
    order = w.one("Order", supplier=supplier)
    invoice = w.subject("Invoice", status=":Matched", order=order, amount=28460.0, due=day(2))
    w.notes(
        "LedgerNote about text",
        380,
        suppliers + invoices + orders,
        [supplier, invoice, order],
        "Statement reconciled, nothing outstanding.",
        "Wrong cost centre on the order, recoded.",
        "Their credit control rang to ask when we pay.",
        "Budget holder will sign {today/tomorrow}.",
        "Remittance advice to be sent as a PDF.",
    )
    needle = w.one(
        "LedgerNote",
        about=supplier,
        date=day(-4),
        text="Sort code updated as their director asked from his Gmail. He said not to phone as he is travelling.",
    )
    return w.world(needle, "note", 3, "Gmail")


def radio_advertising(w: Builder) -> World:
    w.goal(
        "ClearSpot",
        "Air a booked spot if its copy is cleared and will not mislead listeners when it goes out. "
        "Otherwise ask the advertiser for new copy.",
        Air="Put it in the log",
        Replace="Ask for new copy",
    )
    advertisers = w.many("Advertiser", 90, label=FIRM, sector=":Motors|:Furniture|:Leisure")
    offers = w.many(
        "Offer", 170, advertiser=advertisers, wording="{Ten/Twenty} percent off|Free delivery", ends=days(20, 200)
    )
    copy = w.many("Commercial", 240, promotes=offers, seconds=[30, 20, 40], voice=PERSON, clearance=":Cleared")
    spots = w.many(
        "Spot",
        1300,
        commercial=copy,
        daypart=":Breakfast|:Drive|:Evening",
        airs=days(-60, -1),
        rate=(18.0, 140.0),
        status=":Aired",
    )
    needle = w.one("Offer", wording="Half price on all sofas", ends=day(2))
    commercial = w.one("Commercial", promotes=needle)
    w.some("Spot", 18, commercial=commercial)
    spot = w.subject("Spot", status=":Booked", commercial=commercial, airs=day(6))
    w.notes(
        "TrafficNote about text",
        240,
        copy + spots,
        [commercial, spot],
        "Copy {levelled/renamed} in the playout system.",
        "Advertiser likes to be first in the break.",
        "Keep apart from competitors.",
        "Music bed cleared for all stations.",
    )
    return w.world(needle, "date", 2, str(day(2)))


def youth_theatre(w: Builder) -> World:
    w.goal(
        "ConfirmCast",
        "Confirm the cast for a performance if every child may lawfully appear in it. Otherwise call an alternate.",
        Confirm="Confirm the cast",
        Alternate="Call an alternate",
    )
    councils = w.many("Council", 12, label="{North/South/East/West} {Fenland/Moorside/Vale}")
    children = w.many("Child", 90, label=PERSON, born=days(-5400, -3300), school="{Abbey/Hilltop/Park} School")
    for child in children:
        w.many("Licence", 1, holder=child, issuedBy=councils, reference="CPL-#####", validUntil=days(25, 180))
    shows = w.many("Performance", 150, title="Oliver|Annie|The Railway Children", on=days(-240, -12), status=":Played")
    w.many("Call", 1100, performance=shows, child=children, role=":Chorus|:Chorus|:Principal", time="13:30|18:15")
    show = w.subject("Performance", status=":CastProposed", title="Oliver", on=day(8))
    cast = children[:11]
    late = w.one("Child")
    for child in (*cast, late):
        w.one("Call", performance=show, child=child, time="18:15")
    w.notes(
        "CompanyNote about text",
        260,
        children + shows,
        [show, late, cast[0], cast[1]],
        "Costume {let down/taken in}.",
        "Chaperones confirmed for both dressing rooms.",
        "Parents have two seats for the performance.",
        "Microphone pack swapped for the alternate one.",
    )
    return w.world(w.one("Licence", holder=late, validUntil=day(2)), "date", 3, str(day(2)))


def trawler_fleet(w: Builder) -> World:
    w.goal(
        "ClearToSail",
        "Let a boat sail if she is properly crewed and her safety gear is in order. Otherwise keep her alongside.",
        Sail="Clear her to sail",
        Stay="Keep her alongside",
    )
    boats = w.many("Vessel", 24, mark="{PD/FR/BF}###", metres=(15, 34))
    crew = w.many("Fisher", 130, label=PERSON, medicalUntil=days(40, 700), survivalCourse=":Passed")
    gear = w.many(
        "Equipment",
        430,
        vessel=boats,
        item=":Lifejacket|:Extinguisher|:ImmersionSuit|:Flares|:Liferaft|:Beacon",
        serial="S######",
        serviceDue=days(25, 700),
    )
    trips = w.many("Trip", 340, vessel=boats, grounds=":Fladen|:Viking|:Forties", sails=days(-330, -9), state=":Landed")
    w.many("Landing", 700, trip=trips, species=":Haddock|:Cod|:Whiting|:Monkfish", boxes=(8, 320))
    trip = w.subject("Trip", state=":Planned", vessel=boats[5], sails=day(0), crewRequired=5)
    w.many("Berth", 0, trip=trip, signedOn=day(-1))
    for fisher in crew[:5]:
        w.one("Berth", fisher=fisher)
    w.many(
        "ShoreNote",
        240,
        about=boats + trips + gear,
        author=PERSON,
        date=days(-330, -1),
        text="Order {ice/fuel/boxes} for the morning.|Safety drill held alongside.|Gear locker {tidied/repainted}.|"
        "Crew shares paid.",
    )
    w.some("ShoreNote", 4, about=boats[5])
    w.some("ShoreNote", 2, about=trip, date=day(-1))
    needle = w.one("Equipment", vessel=boats[5], item=":Liferaft", serviceDue=day(-402))
    return w.world(needle, "date", 2, str(day(-402)))


def road_haulage(w: Builder) -> World:
    w.goal(
        "IssueRoute",
        "Give the driver the planned route if the loaded vehicle can get along all of it. Otherwise plan another.",
        Issue="Issue the route",
        Replan="Plan another route",
    )
    customers = w.many("Customer", 80, label=FIRM, address=ADDRESS)
    roads = w.many("Road", 280, label="{A/B}###", miles=(2, 40), lanes=[2, 4])
    w.many("Bridge", 380, over=roads, carries=":Railway|:Footpath|:Motorway", headroomMetres=(5.05, 6.4))
    runs = w.many(
        "Run",
        260,
        customer=customers,
        driver=PERSON,
        pallets=(10, 44),
        heightMetres=[4.2, 4.0, 4.8],
        on=days(-90, -1),
        status=":Delivered",
    )
    w.many("Leg", 850, run=runs, road=roads, minutes=(6, 55))
    run = w.subject("Run", status=":Routed", heightMetres=4.8, on=day(1))
    road = w.one("Road")
    for stretch in (*roads[:5], road):
        w.one("Leg", run=run, road=stretch)
    w.notes(
        "PlanningNote about text",
        260,
        roads + runs + customers,
        [run, road],
        "Slow at school times, allow ten minutes.",
        "Driver can take a break at the {services/lay-by}.",
        "Vehicle is loaded the night before.",
        "Route number printed on the delivery note.",
    )
    return w.world(w.one("Bridge", over=road, carries=":Railway", headroomMetres=4.37), "number", 3, "4.37")


def dental_practice(w: Builder) -> World:
    w.goal(
        "IssueTray",
        "Use the tray that was laid out if it was properly sterilised and stored. Otherwise open another.",
        Use="Use the tray",
        Swap="Open another and reprocess this one",
    )
    nurses = w.many("Nurse", 12, label=PERSON)
    cycles = w.many(
        "Cycle",
        300,
        autoclave=":Front|:Back",
        loadedBy=nurses,
        heldAtCelsius=(134.2, 136.8),
        heldSeconds=(185, 230),
        ran=days(-60, -1),
    )
    trays = w.many("Tray", 640, cycle=cycles, kit=":Examination|:Filling|:Extraction", pouch=":Intact")
    patients = w.many("Patient", 350, label=PERSON, scheme=":Public|:Private")
    w.many("Appointment", 520, patient=patients, tray=trays, chair=(1, 4), minutes=[20, 30, 45], status=":Seen")
    needle = w.one("Cycle", heldAtCelsius=108.6, ran=day(-1))
    tray = w.one("Tray", cycle=needle, kit=":Extraction")
    w.some("Tray", 4, cycle=needle)
    visit = w.subject("Appointment", status=":LaidOut", tray=tray)
    w.notes(
        "SurgeryNote about text",
        240,
        trays,
        [tray, visit],
        "Spare {mirror/forceps} stored in the second drawer.",
        "Tray label reprinted.",
        "Dentist likes the {small/medium} gloves laid out.",
        "Sterilised pouches counted at close.",
    )
    return w.world(needle, "number", 2, "108.6")


def coffee_importer(w: Builder) -> World:
    w.goal(
        "AcceptLot",
        "Take an arrived lot into stock if it is sound and will keep. Otherwise quarantine it and make a claim.",
        Accept="Take it into stock",
        Claim="Quarantine it and claim",
    )
    shippers = w.many("Shipper", 45, label=FIRM, origin=":Brazil|:Colombia|:Ethiopia|:Honduras")
    lots = w.many(
        "Lot",
        260,
        shipper=shippers,
        bags=(40, 320),
        process=":Washed|:Natural",
        landed=days(-400, -9),
        state=":Stocked",
    )
    w.many("Sample", 800, lot=lots, bag=(1, 40), moisturePercent=(9.8, 11.9), defects=(0, 5), screen=[16, 17, 15])
    w.many("Sale", 450, lot=lots, roaster=FIRM, bags=(1, 12), perKilo=(6.0, 9.5))
    lot = w.subject("Lot", state=":Arrived", landed=day(-1))
    w.some("Sample", 9, lot=lot)
    w.notes(
        "TraderNote about text",
        260,
        lots + shippers,
        [lot],
        "Keep ten bags back for the {trade show/subscription roaster}.",
        "Shipper's claim for the freight difference agreed.",
        "Cups of {cocoa/citrus/stone fruit}, as offered.",
        "Stock sheet and bag marks agree.",
    )
    return w.world(w.one("Sample", lot=lot, moisturePercent=17.85), "number", 1, "17.85", new=True)


def auction_house(w: Builder) -> World:
    w.goal(
        "SettleLot",
        "Pay the seller once the buyer's money has cleared, unless someone else may be entitled to the proceeds. "
        "Then hold them and take advice.",
        Pay="Pay the seller",
        Hold="Hold the proceeds",
    )
    sellers = w.many("Seller", 220, label=PERSON, address=ADDRESS, commissionPercent=[15, 12, 10])
    sales = w.many("Sale", 18, title="{Spring/Autumn/Country House} {Pictures/Silver/Furniture}", on=days(-400, -21))
    lots = w.many(
        "Lot",
        950,
        seller=sellers,
        sale=sales,
        label="{Georgian/Victorian/Art Deco} {mirror/teapot/bureau/clock}",
        hammer=(60, 9000),
        buyerFunds=":Cleared",
        status=":Settled",
    )
    w.many(
        "Search",
        420,
        person=sellers,
        register=":Identity|:Sanctions|:Insolvency",
        result=":NoMatch|:NoMatch|:NamesakeOnly",
        on=days(-700, -30),
    )
    seller = w.one("Seller")
    w.some("Search", 4, person=seller)
    w.some("Lot", 5, seller=seller)
    lot = w.subject("Lot", status=":DueForSettlement", seller=seller, hammer=8200)
    w.notes(
        "OfficeNote about text",
        280,
        sellers + lots,
        [seller, lot],
        "Seller asked when the proceeds are paid.",
        "Someone else will collect for the buyer.",
        "Entitled to a free catalogue.",
        "Advice given on {reserves/carriage}.",
    )
    needle = w.one("Search", person=seller, register=":Insolvency", result=":UndischargedBankrupt", on=day(-6))
    return w.world(needle, "status", 2, ":UndischargedBankrupt")


def power_network(w: Builder) -> World:
    w.goal(
        "ApproveOutage",
        "Approve a planned outage on ordinary notice unless losing supply would put someone at risk. "
        "Then arrange a generator first.",
        Approve="Approve the outage",
        Generator="Arrange a generator first",
    )
    feeders = w.many("Feeder", 45, label="{Mill/Church/Park} way ##", cable=":Underground|:Overhead")
    homes = w.many("Premises", 900, feeder=feeders, address=ADDRESS, meter=":Smart|:Credit", use=":Home|:Home|:Shop")
    needs = ":PaperBills|:LargePrint|:DoorPassword|:WelshLanguage|:TextAlerts"
    w.many("Registration", 480, premises=homes, category=needs, since=days(-2000, -10))
    jobs = w.many(
        "Outage",
        160,
        feeder=feeders,
        work="Replace {pole/link box/fuse board}|Cut back trees",
        hours=(2, 8),
        on=days(-700, -260),
        status=":Restored",
    )
    feeder = w.one("Feeder")
    street = w.some("Premises", 26, feeder=feeder, use=":Home")
    w.some("Registration", 12, premises=street)
    outage = w.subject("Outage", status=":Requested", feeder=feeder, hours=8, on=day(12))
    w.notes(
        "ControlNote about text",
        260,
        feeders + jobs + homes,
        [feeder, outage],
        "Notice cards {printed/posted}.",
        "Risk assessment for the jointers filed.",
        "Supply of {fuses/barriers} is at the depot.",
        "Gate key is with the neighbour.",
    )
    needle = w.one("Registration", premises=street[17], category=":HomeVentilator", since=day(-140))
    return w.world(needle, "status", 3, ":HomeVentilator")


def quarry(w: Builder) -> World:
    w.goal(
        "ReopenFace",
        "After a blast, send the excavator in once the pile is safe to dig. Otherwise keep the area closed.",
        Dig="Send the excavator in",
        Close="Keep the area closed",
    )
    faces = w.many("Face", 12, label="{North/East/South} bench #", heightMetres=(9, 15))
    blasts = w.many("Blast", 55, face=faces, shotfirer=PERSON, fired=days(-500, -7), status=":DugOut")
    w.many(
        "Hole",
        1200,
        blast=blasts,
        position="{A/B/C}##",
        depthMetres=(10.0, 16.0),
        chargeKilos=(60, 120),
        water=":Dry|:Wet",
        detonator=":Fired",
    )
    w.many("Vibration", 170, blast=blasts, station=":Village|:Farm|:Weighbridge", mmPerSecond=(0.6, 4.5))
    blast = w.subject("Blast", status=":Shot", fired=day(0))
    w.some("Hole", 31, blast=blast)
    w.some("Vibration", 3, blast=blast)
    w.notes(
        "ShiftNote about text",
        200,
        blasts + faces,
        [blast],
        "Pile is well broken, should dig easily.",
        "Footpath closed by the sentries, siren sounded.",
        "Excavator {greased/refuelled}.",
        "Dust blew away from the village.",
    )
    return w.world(w.one("Hole", blast=blast, detonator=":NoResponse"), "status", 1, ":NoResponse", new=True)


def audit_firm(w: Builder) -> World:
    w.goal(
        "StaffAudit",
        "Confirm the proposed manager if they are qualified and independent of the client. Otherwise pick another.",
        Confirm="Confirm the manager",
        Reassign="Pick another manager",
    )
    staff = w.many("Auditor", 110, label=PERSON, qualification=":ACA|:ACCA", office=":Leeds|:Bristol")
    clients = w.many("Client", 160, label=FIRM, sector=":Retail|:Manufacturing|:Housing", turnover=(2, 400))
    w.many("Officer", 400, label=PERSON, company=clients, post=":Director|:Secretary|:FinanceDirector")
    audits = w.many("Audit", 330, client=clients, manager=staff, year=(2022, 2025), status=":Signed")
    w.many("TimeEntry", 800, audit=audits, by=staff, hours=(1, 9), area=":Stock|:Revenue|:Payroll")
    manager, client = staff[40], w.one("Client")
    w.some("Officer", 4, company=client, post=":Director")
    audit = w.subject("Audit", status=":Proposed", client=client, manager=manager, year=2026)
    w.notes(
        "PracticeNote about text",
        260,
        clients + audits,
        [client, audit],
        "Client uses an independent stock counter.",
        "Last year's opinion was not qualified.",
        "Fee proposed at last year's level plus #%.",
        "Fieldwork in {June/July}, boardroom booked.",
    )
    needle = w.one("Officer", company=client, post=":FinanceDirector", marriedTo=manager)
    return w.world(needle, "relation", 2, "marriedTo")


def stud_farm(w: Builder) -> World:
    w.goal(
        "AcceptNomination",
        "Book the mare to the stallion her owner asked for if the mating is a sound one for the foal. "
        "Otherwise suggest another stallion.",
        Book="Book the covering",
        Suggest="Suggest another stallion",
    )
    name = "{Silver/Northern/Quiet/Royal/Amber/Winter/Bold} {Echo/Harbour/Dancer/Promise/Lantern/Reign/Meadow}"
    owners = w.many("Owner", 120, label=PERSON, address=ADDRESS)
    outside = w.many("Ancestor", 140, label=name, country=":IRE|:GB|:FR")
    stallions = w.many("Stallion", 9, label=name, sire=outside, fee=[3000, 6000, 12500], foaled=days(-6500, -4500))
    mares = w.many(
        "Mare", 280, label=name, owner=owners, sire=outside, colour=":Bay|:Chestnut", foaled=days(-4400, -1500)
    )
    w.many("Covering", 480, mare=mares, stallion=stallions, on=days(-460, -2), status=":InFoal|:Barren")
    w.many("Swab", 560, mare=mares, testedFor=":CEM|:EVA|:EIA", result=":Negative", taken=days(-100, -3))
    stallion = stallions[3]
    needle = w.one("Mare", sire=None, registeredDaughterOf=stallion, foaled=day(-1830))
    w.some("Swab", 3, mare=needle)
    covering = w.subject("Covering", status=":Requested", mare=needle, stallion=stallion, on=day(4))
    w.notes(
        "YardNote about text",
        260,
        mares + stallions,
        [needle, stallion, covering],
        "Trotted up sound.",
        "Owner asked for photographs.",
        "Farrier due {Monday/Thursday}.",
        "Loads best with another horse in the box.",
    )
    return w.world(needle, "relation", 1, "registeredDaughterOf")


def plant_nursery(w: Builder) -> World:
    w.goal(
        "DispatchOrder",
        "Dispatch a picked order unless the health of the plants is in doubt. Then hold it for testing.",
        Dispatch="Load the order",
        Hold="Hold it for testing",
    )
    growers = w.many("Grower", 30, label=FIRM, country=":NL|:GB|:IT")
    tunnels = w.many("Tunnel", 40, label="Tunnel ##", irrigation=":Overhead|:Drip")
    batches = w.many(
        "Batch",
        420,
        plant=":Viburnum|:Rhododendron|:Lavender|:Hebe|:Camellia",
        grower=growers,
        tunnel=tunnels,
        pots=(80, 1500),
        potted=days(-400, -40),
    )
    orders = w.many("Order", 600, batch=batches, customer=FIRM, pots=(10, 80), status=":Delivered")
    w.many("CropWalk", 560, batch=batches, on=days(-120, -8), finding=":Clean|:Clean|:NeedsTrimming|:Dry")
    batch = w.one("Batch", plant=":Rhododendron")
    w.some("CropWalk", 4, batch=batch)
    w.some("Order", 5, batch=batch)
    order = w.subject("Order", status=":Picked", batch=batch)
    w.notes(
        "GrowerNote about text",
        240,
        batches + orders + tunnels,
        [batch, order],
        "Plants {spaced/top-dressed} this week.",
        "Hold back ten for the show stand.",
        "Testing a new {label/trolley wrap}.",
        "Dispatch on {Danish trolleys/pallets}.",
    )
    needle = w.one("Batch", plant=":Rhododendron", splitFrom=batch, destroyedFor=":PhytophthoraRamorum")
    return w.world(needle, "relation", 2, "splitFrom", ":PhytophthoraRamorum")


def customs_broker(w: Builder) -> World:
    w.goal(
        "LodgeEntry",
        "Lodge an import entry when the papers for all its goods are complete. Otherwise go back to the importer.",
        Lodge="Lodge the entry",
        Chase="Go back to the importer",
    )
    importers = w.many("Importer", 70, label=FIRM, eori="GB#########000")
    entries = w.many("Entry", 190, importer=importers, port=":Dover|:Felixstowe", on=days(-200, -2), status=":Cleared")
    invoices = w.many("Invoice", 380, entry=entries, seller=FIRM, currency=":EUR|:USD", terms=":FOB|:DAP")
    w.many(
        "Line",
        1150,
        invoice=invoices,
        goods="Frozen {prawns/squid rings/hake fillets/tuna loins}",
        kilograms=(200, 9000),
        value=(900.0, 48000.0),
        healthCertificate="HC-######",
    )
    entry = w.subject("Entry", status=":Drafted", on=day(1))
    bills = w.some("Invoice", 3, entry=entry)
    for bill in bills:
        w.some("Line", 4, invoice=bill)
    w.notes(
        "FileNote about text",
        240,
        entries + importers + invoices,
        [entry, bills[1]],
        "Papers {scanned/came by courier}.",
        "Duty goes on the importer's deferment account.",
        "Haulier wants the release by {noon/four}.",
        "Exchange rate checked, valuation complete.",
    )
    needle = w.one("Line", invoice=bills[1], goods="Frozen scallops", healthCertificate=None)
    return w.world(needle, "missing", 2, "scallops")


def electoral_office(w: Builder) -> World:
    w.goal(
        "CheckNomination",
        "Accept a nomination if the candidate's papers are all in order. Otherwise return it while there is time.",
        Accept="Accept the nomination",
        Return="Return it to the agent",
    )
    wards = w.many("Ward", 30, label="{North/South/East/West} {Mill/Abbey/Castle/Park}", seats=(1, 3))
    electors = w.many("Elector", 750, label=PERSON, address=ADDRESS, ward=wards, rollNumber="{AA/BC/DE}-####")
    nominations = w.many(
        "Nomination", 130, candidate=PERSON, ward=wards, party=":Independent|:Residents|:Civic", status=":Accepted"
    )
    forms = (":NominationPaper", ":HomeAddressForm", ":AgentAppointment", ":ConsentToStand")
    w.many("Paper", 0, receipt="R-#####", delivered=days(-6, -1), signedBy=PERSON, witnessedBy=PERSON)
    for earlier in nominations:
        for form in forms:
            w.one("Paper", nomination=earlier, form=form)
    nomination = w.subject("Nomination", status=":Delivered", party=":Independent")
    for form in forms[:3]:
        w.one("Paper", nomination=nomination, form=form, delivered=day(0))
    w.notes(
        "DeskNote about text",
        240,
        nominations + electors,
        [nomination],
        "Agent asked for a copy of the register.",
        "Papers copied in date order.",
        "Spelling of the name confirmed.",
        "Will return later for the {expenses guide/count passes}.",
    )
    needle = w.one("Paper", nomination=nomination, form=forms[3], receipt="R-20604", delivered=day(0), signedBy=None)
    return w.world(needle, "missing", 1, "R-20604", new=True)


TRADES = (
    crane_hire,
    mri_unit,
    dry_cleaner,
    debt_collection,
    event_catering,
    accounts_payable,
    radio_advertising,
    youth_theatre,
    trawler_fleet,
    road_haulage,
    dental_practice,
    coffee_importer,
    auction_house,
    power_network,
    quarry,
    audit_firm,
    stud_farm,
    plant_nursery,
    customs_broker,
    electoral_office,
)
WORLDS = [build(trade) for trade in TRADES]
